"""The places other than `Annotated` where people state units. Each is one `UnitSource`."""
