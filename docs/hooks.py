"""Adds to the site the files that live outside `docs`, with the README as its home page."""

from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parent.parent
OUTSIDE = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", "examples/choosing_a_threshold.ipynb"]


def on_files(files, config):
    for name in OUTSIDE:
        files.append(File.generated(config, name, abs_src_path=str(ROOT / name)))
    return files


def on_page_markdown(markdown, **_):
    """On the site, the root and `docs` are one folder."""
    return markdown.replace("](docs/", "](").replace("](../", "](")
