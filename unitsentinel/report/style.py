"""The style sheet of the HTML reports.

Every rule is scoped to `.us-report`. Backgrounds are translucent and accents are mixed with the
text's colour, so that one sheet suits any theme without knowing which is in use.
"""

STYLE = """
.us-report {
  --us-mono: ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace;
  font: 14px/1.5 system-ui, sans-serif; text-align: left; overflow-wrap: anywhere;
  min-width: 0; max-width: 100%; scrollbar-color: #8888 transparent;
}
.us-report :is(.us-verified, .us-compatible) { --us-hue: #12a150; }
.us-report :is(.us-conflict, .us-error, .us-drift) { --us-hue: #f0343c; }
.us-report :is(.us-underconstrained, .us-warning) { --us-hue: #c98200; }
.us-report :is(.us-unknown, .us-indeterminate) { --us-hue: #8b63f0; }
.us-report * { --us-accent: color-mix(in srgb, var(--us-hue, gray) 72%, currentColor); }
.us-report :is(p, ul, pre, figure, .us-rows) { margin: 0 0 8px; }
.us-report ul { padding-left: 22px; }
.us-report :is(code, pre) {
  font: 13px/1.4 var(--us-mono); color: inherit; background: none; border: 0; padding: 0;
}
.us-report code { background: #8882; border-radius: 3px; padding: 1px 3px; }
.us-report pre {
  background: #8881; border-radius: 4px; padding: 8px 8px 8px 0; overflow-x: auto; white-space: pre;
}
.us-report .us-level {
  color: var(--us-accent); border: 1.5px solid; border-radius: 4px; padding: 1px 6px;
  margin-right: 4px; white-space: nowrap;
}
.us-report .us-quiet { opacity: .75; }
.us-report .us-marks { color: var(--us-accent); font-weight: bold; }
.us-report .us-heading { font-weight: bold; margin: 12px 0 4px; }
.us-report .us-finding {
  border-left: 3px solid var(--us-accent); padding-left: 10px; margin: 12px 0;
}
.us-report .us-body { display: flex; flex-wrap: wrap; gap: 0 32px; align-items: flex-start; }
.us-report .us-body > * { min-width: 0; max-width: 100%; }
.us-report .us-rows { max-height: 24em; overflow: auto; }
.us-report table {
  border-collapse: collapse; table-layout: auto; margin: 0; font: inherit; color: inherit;
}
.us-report table :is(tr, th, td) {
  background: none !important; text-align: left !important; vertical-align: baseline;
}
.us-report table :is(th, td) { border-bottom: 1px solid #8884; padding: 3px 20px 3px 0; }
.us-report .us-canvas { overflow-x: auto; }
.us-report svg { display: block; max-width: 100%; height: auto; font-family: var(--us-mono); }
.us-report svg :is(.us-core, .us-fault, .us-suggested, .us-opaque) > rect,
.us-report svg .us-core-edge { color: var(--us-accent); }
.us-report figcaption { font-size: 13px; max-width: 44em; }
.us-report details { border-top: 1px solid #8884; padding: 6px 0; }
.us-report summary { cursor: pointer; display: list-item; margin: 2px 0; }
.us-report details[open] > summary { margin-bottom: 8px; }
"""

PAGE_STYLE = """
:root { color-scheme: light dark; }
body { max-width: 80em; margin: 0 auto; padding: 24px; }
"""
