// `python -c CODE` and `python -m MODULE ARGS`, on Pyodide.
import { tmpdir } from "node:os";
import { loadPyodide } from "pyodide";

const [flag, target, ...rest] = process.argv.slice(2);
const folders = process.env.PYTHONPATH.split(":");
const pyodide = await loadPyodide();

// The packages get mount points of their own. The temporary folder keeps its name, for output.
const mounts = [...folders.map((root, at) => [root, `/host${at}`]), [tmpdir(), tmpdir()]];
for (const [root, point] of mounts) {
  pyodide.FS.mkdirTree(point);
  pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root }, point);
}

pyodide.globals.set("request", JSON.stringify([flag, target, rest, folders.length]));
process.exitCode = pyodide.runPython(`
import json, runpy, sys
flag, target, sys.argv[1:], count = json.loads(request)
sys.path += [f"/host{at}" for at in range(count)]
sys.dont_write_bytecode = True
code = 0
try:
    exec(target) if flag == "-c" else runpy.run_module(target, run_name="__main__")
except SystemExit as stop:
    code = stop.code
code
`);
