#!/usr/bin/env python3
"""Usage: plot.py BENCH.json PICTURE.svg

Draws the medians of a `yonder bench --json` run. It needs Debian's python3-matplotlib.
"""

import json
import pathlib
import sys

import matplotlib.pyplot as plt

PANELS = {
    "launch": "launch + finish, µs",
    "pipeline": "pipelined launch, µs",
    "roundtrip": "4 KiB write, launch, read, µs",
    "write": "256 MiB write, GB/s (more is better)",
    "read": "256 MiB read, GB/s (more is better)",
    "startup": "first call to a ready queue, µs",
}


def main(results, picture):
    targets = [target for target in json.loads(pathlib.Path(results).read_text())["targets"]
               if target["label"] != "raw-tcp"]
    labels = [target["label"] for target in targets]
    colors = ["tab:blue" if label.startswith("yonder") else "darkgray" for label in labels]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "yonder"})
    figure, panels = plt.subplots(2, 3, figsize=(11, 4), sharey=True, layout="constrained")
    for panel, (series, title) in zip(panels.flat, PANELS.items()):
        medians = [target["results"][series]["median"] for target in targets]
        panel.bar_label(panel.barh(labels, medians, color=colors), padding=3,
                        labels=[f"{median:,.{1 if median < 100 else 0}f}" for median in medians])
        panel.set(xticks=[], xlim=(0, 1.3 * max(medians)), frame_on=False)
        panel.set_title(title, loc="left", fontsize=10)
        panel.tick_params(left=False)
    panels[0, 0].invert_yaxis()
    figure.savefig(picture, metadata={"Date": None} if picture.endswith(".svg") else None)


if __name__ == "__main__":
    main(*sys.argv[1:])
