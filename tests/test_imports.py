"""No file imports itself through others, even inside a function or for types alone."""

from graphlib import TopologicalSorter

import grimp


def test_imports_form_no_circle():
    graph = grimp.build_graph("reticent", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # A CycleError names the files of the circle.
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("reticent.interview.fitting") < order.index("reticent.interview.train")
