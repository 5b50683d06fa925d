"""The site file."""

from roadside.site.layout import Node, Site
from roadside.site.reading import load_site

__all__ = ["Node", "Site", "load_site"]
