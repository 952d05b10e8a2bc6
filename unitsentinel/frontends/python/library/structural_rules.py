"""The rules of the functions that pass containers, objects and functions around, by name."""

from unitsentinel.frontends.python.library import (
    arrays,
    containers,
    derivatives,
    iterators,
    objects,
    operator_module,
    tasks,
)
from unitsentinel.frontends.python.library.call import Rule, by_name
from unitsentinel.frontends.python.semantics.arithmetic import RELATIONS

_LOOP = "asyncio.AbstractEventLoop()"


def _of_pools(methods: str) -> str:
    homes = ("multiprocessing", "multiprocessing.pool")
    return " ".join(f"{home}.Pool().{it}" for home in homes for it in methods.split())


_STRUCTURAL_ROWS: list[tuple[Rule, str]] = [
    (arrays.data_type, "numpy.dtype"),
    (objects.wrapper, "functools.update_wrapper"),
    (objects.variables, "builtins.vars"),
    (objects.weakly_held, "weakref.proxy weakref.ref"),
    (objects.called, "operator.call"),
    (tasks.thread, "threading.Thread multiprocessing.Process"),
    (tasks.timer, "threading.Timer"),
    (
        tasks.started,
        "threading.Thread().start multiprocessing.Process().start sched.scheduler().run",
    ),
    (tasks.scheduler, "sched.scheduler"),
    (tasks.scheduled, "sched.scheduler().enter sched.scheduler().enterabs"),
    (tasks.callback(), f"{_LOOP}.call_soon {_LOOP}.call_soon_threadsafe"),
    (tasks.callback("delay"), f"{_LOOP}.call_later"),
    (tasks.callback("when"), f"{_LOOP}.call_at"),
    (tasks.in_thread, f"asyncio.to_thread {_LOOP}.run_in_executor"),
    (tasks.awaited, f"asyncio.wait_for asyncio.run asyncio.shield {_LOOP}.run_until_complete"),
    (tasks.gathered, "asyncio.gather"),
    (tasks.tasks_done, "asyncio.wait"),
    (
        tasks.completed,
        "concurrent.futures.as_completed concurrent.futures.wait asyncio.as_completed",
    ),
    (tasks.submitted, "concurrent.futures.Executor().submit"),
    (tasks.mapped, "concurrent.futures.Executor().map"),
    (tasks.mapped, _of_pools("map map_async imap imap_unordered starmap starmap_async")),
    (tasks.applied, _of_pools("apply apply_async")),
    (tasks.starred, tasks.STARRED),
    (objects.blank_object, "builtins.object.__new__"),
    (containers.new_list, "builtins.list builtins.tuple collections.deque"),
    (containers.new_set, "builtins.set builtins.frozenset"),
    (
        containers.new_queue,
        """
        queue.Queue queue.SimpleQueue queue.LifoQueue queue.PriorityQueue asyncio.Queue
        multiprocessing.Queue multiprocessing.JoinableQueue
        """,
    ),
    (containers.new_dict, "builtins.dict collections.OrderedDict types.SimpleNamespace"),
    (containers.new_dict_with_default, "collections.defaultdict collections.Counter"),
    (containers.shallow_copy, "copy.copy"),
    (containers.deep_copy, "copy.deepcopy"),
    (containers.grow, "heapq.heappush bisect.insort"),
    (containers.take_first, "heapq.heappop"),
    (containers.reorder, "heapq.heapify random.shuffle"),
    (iterators.lazily(iterators.same_entries), "builtins.iter tqdm.tqdm tqdm.auto.tqdm"),
    (iterators.lazily(iterators.some_entries), "itertools.cycle"),
    (iterators.lazily(iterators.sliced), "itertools.islice"),
    (
        iterators.lazily(iterators.filtered),
        "builtins.filter itertools.takewhile itertools.dropwhile",
    ),
    (iterators.lazily(iterators.reverse), "builtins.reversed"),
    (iterators.lazily(iterators.chained), "itertools.chain itertools.chain.from_iterable"),
    (iterators.lazily(iterators.running_total), "itertools.accumulate"),
    (iterators.lazily(iterators.zipped), "builtins.zip"),
    (iterators.lazily(iterators.pairwise), "itertools.pairwise"),
    (iterators.product, "itertools.product"),
    (iterators.lazily(iterators.numbered), "builtins.enumerate"),
    (iterators.lazily(iterators.mapped), "builtins.map"),
    (iterators.ordered, "builtins.sorted heapq.nlargest heapq.nsmallest"),
    (iterators.following, "builtins.next random.choice"),
    (iterators.folded, "functools.reduce"),
    (iterators.length, "builtins.len"),
    (iterators.extreme("maximum"), "builtins.max"),
    (iterators.extreme("minimum"), "builtins.min"),
    (iterators.total, "builtins.sum"),
    (objects.parent, "builtins.super"),
    (objects.class_of, "builtins.type"),
    (
        objects.question,
        "builtins.isinstance builtins.issubclass builtins.hasattr builtins.callable builtins.id",
    ),
    (objects.named_attribute, "builtins.getattr"),
    (objects.store_attribute, "builtins.setattr builtins.object.__setattr__"),
    (objects.replaced, "dataclasses.replace attrs.evolve"),
    (objects.as_dict, "dataclasses.asdict dataclasses.astuple attrs.asdict"),
    (objects.record_fields, "dataclasses.fields"),
    (objects.partial, "functools.partial"),
    (objects.unchanged, "jax.jit jax.vmap numpy.vectorize functools.cache functools.lru_cache"),
    (objects.unchanged, objects.UNCHANGED),
    (objects.wraps, "functools.wraps"),
    (operator_module.getter("<item>"), "operator.itemgetter"),
    (operator_module.getter("<attribute>"), "operator.attrgetter"),
    (operator_module.getter("<caller>"), "operator.methodcaller"),
    (operator_module.caller, "<caller>"),
    (operator_module.got, "<item> <attribute>"),
    (operator_module.method_called, "<method>"),
    *(
        (operator_module.binary(operation), f"operator.{name}")
        for name, operation in operator_module.OPERATIONS.items()
    ),
    *(
        (operator_module.binary(operation, is_in_place=True), f"operator.i{name.rstrip('_')}")
        for name, operation in operator_module.OPERATIONS.items()
    ),
    *((operator_module.binary(sign), f"operator.{name}") for sign, name in RELATIONS.items()),
    (objects.question, "operator.is_ operator.is_not"),
    (operator_module.truth, "operator.truth operator.not_"),
    (operator_module.contains, "operator.contains"),
    (operator_module.item, "operator.getitem"),
    (operator_module.store_item, "operator.setitem"),
    (derivatives.of_function, "jax.grad jax.value_and_grad"),
    (derivatives.at_point, "<grad> <value_and_grad>"),
    (objects.stands_for("numpy.random"), "numpy.random.default_rng numpy.random.RandomState"),
    (objects.stands_for("torch.relu"), "torch.nn.ReLU torch.nn.LeakyReLU"),
    (objects.stands_for("torch.sigmoid"), "torch.nn.Sigmoid"),
    (objects.stands_for("torch.tanh"), "torch.nn.Tanh"),
    (objects.stands_for("torch.detach"), "torch.nn.Identity"),
    (objects.stands_for("torch.nn.functional.dropout"), "torch.nn.Dropout"),
    (objects.layer("mse_loss"), "torch.nn.MSELoss"),
    (objects.layer("l1_loss"), "torch.nn.L1Loss"),
    (objects.layer("huber_loss"), "torch.nn.HuberLoss"),
    (objects.layer("smooth_l1_loss"), "torch.nn.SmoothL1Loss"),
]
_CONTAINER_ROWS: list[tuple[Rule, str]] = [
    (containers.shallow_copy, ".copy"),
    (containers.set_default, ".setdefault"),
    (containers.views, ".keys .values .items"),
    (containers.get, ".get .pop .popleft .get_nowait"),
    (containers.grow, ".append .appendleft .extend .extendleft .insert .add .put .put_nowait"),
    (containers.update, ".update"),
    (containers.clear, ".clear"),
    (containers.search, ".index .count .remove .discard"),
    (containers.reorder, ".sort .reverse .rotate"),
]


STRUCTURAL = by_name(_STRUCTURAL_ROWS)
"""The rules that pass containers, objects and functions around."""
CONTAINER_METHODS = by_name(_CONTAINER_ROWS)
"""The methods of a list, a dict, a set or a queue."""
FUTURE_METHODS = by_name(
    [
        (tasks.outcome, ".result .get .wait .exception"),
        (objects.question, ".done .running .cancel .cancelled .ready .successful"),
    ]
)
