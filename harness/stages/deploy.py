"""Stage 3: one bundle of the network, its certificate, the config, a manifest and a claim."""

from harness import jcs
from harness.formats import batches, bundle, claim
from harness.formats.batches import Batches
from harness.formats.bundle import Bundle
from harness.formats.profile import Profile
from harness.job import Job
from harness.monitor import policy as policies
from harness.monitor.policy import Policy
from harness.stages import quant, training
from harness.stages.network import StoredNetwork
from harness.stages.work import Work
from unitsentinel.base.json_types import JsonObject


def run(work: Work, job: Job) -> None:
    package(work, job.config_bytes, job.policy)


def package(work: Work, config: bytes, policy: Policy) -> None:
    """A bundle for pixels has no units to claim, and only the digest of its policy."""
    data, network = Batches.from_bytes(work.read(batches.NAME)), StoredNetwork.read(work)
    interface, graph = data.interface, network.graph
    work.check(
        [graph.input_size, graph.output_size] == interface.sizes(),
        "the weights are for samples of another width",
    )
    outputs = [it.outputs for batch in data.known for it in network.predict(batch)]
    manifest: JsonObject = {
        "schema": bundle.SCHEMAS[interface.version],
        "number_format": "Q16.16",
        "data": data.root.hex(),
        "training": training.commitment(work).hex(),
        "profile": Profile.of(data, outputs).to_document(interface),
    }
    units = None
    if interface.is_pixels:
        manifest |= {"layers": network.layers, "activation": "relu"}
    else:
        if network.layers:
            manifest |= {"layers": network.layers, "activations": network.activations}
        manifest |= {"interface": interface.to_document(), "policy": policies.to_document(policy)}
        units = claim.prove(interface, network.layers, network.activations)
    sections = jcs.dumps(manifest), network.data, work.read(quant.NAME), config
    packaged = Bundle(interface.version, *sections, units)
    packed = packaged.to_bytes()
    work.check(
        Bundle.from_bytes(packed).contents() == (graph, interface),
        "the bundle does not load as it was made",
    )
    work.artifacts[bundle.NAME], work.commitment = packed, packaged.root()
