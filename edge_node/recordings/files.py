"""Which files are recordings, and which channel of a recording holds which sensor."""

from roadside.site.sensors import Channel

# M4A and AAC cannot be decoded. They are listed so that they get an error and are not overlooked.
AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".w64", ".rf64", ".m4a", ".aac"}
)


def choose_channels(microphone: int | None, geophone: int | None) -> dict[Channel, int]:
    """Each sensor's channel in one file, counting from 1.

    Unless it is given, the microphone's is the first channel that the geophone does not use.
    """
    if not geophone:
        return {"microphone": microphone or 1}
    return {"microphone": microphone or (2 if geophone == 1 else 1), "geophone": geophone}
