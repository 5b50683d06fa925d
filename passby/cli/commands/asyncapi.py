import click


@click.command()
def command() -> None:
    """Print the AsyncAPI document of every MQTT topic and message.

    \b
    Example:
      passby asyncapi > asyncapi.json
    """
    import json

    from roadside.messages.asyncapi import asyncapi_document

    click.echo(json.dumps(asyncapi_document(), indent=2))
