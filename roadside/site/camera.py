"""A node's camera."""

from roadside.site.section import Section, SitePath


class Camera(Section):
    file: SitePath | None = None
    url: str | None = None
    model: SitePath
