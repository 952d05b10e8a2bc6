"""The calls that only show, log or save what they are given, and so accept any unit."""

from unitsentinel.frontends.python.declarations.library_types import SINK_PACKAGES, is_exception

_FUNCTIONS = frozenset(
    """
    builtins.print builtins.str builtins.repr builtins.format builtins.ascii builtins.hash
    builtins.display click.echo typer.echo sys.stdout.write sys.stderr.write json.dump json.dumps
    yaml.dump yaml.safe_dump pickle.dump pickle.dumps joblib.dump torch.save numpy.save numpy.savez
    numpy.savez_compressed numpy.savetxt numpy.array2string numpy.array_repr numpy.array_str
    scipy.io.savemat
    """.split()
)
SINK_METHODS = frozenset(
    """
    debug info warning warn error exception critical format write writelines writerow writerows
    write_text to_csv to_excel to_json to_parquet to_pickle to_netcdf to_string to_markdown tofile
    plot scatter bar barh hist errorbar fill_between imshow pcolormesh contour contourf semilogx
    semilogy loglog axhline axvline annotate set_title set_xlabel set_ylabel set_xlim set_ylim
    add_scalar
    """.split()
)
"""These are sinks on any object that is not one of the project's own."""

_RETURNING = ("tqdm.tqdm", "tqdm.auto.tqdm", "tqdm.notebook.tqdm", "tqdm.trange")


def is_sink(dotted: str) -> bool:
    """Whatever a plotting or logging package returns is a sink too, as its axes and loggers are."""
    is_package = dotted.partition(".")[0] in SINK_PACKAGES and not dotted.startswith(_RETURNING)
    return is_package or dotted in _FUNCTIONS or is_exception(dotted)
