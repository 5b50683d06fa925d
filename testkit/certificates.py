"""A Mosquitto with TLS and logins, and the certificates for it."""

import subprocess

from testkit.brokers import Mosquitto

PASSWORD = "correct horse"


def certify(folder, days=365, name="IP:127.0.0.1"):
    """Write ca.pem, and broker.pem with broker.key, signed by it."""
    folder.mkdir(exist_ok=True)
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for command in (
        f"{new} -keyout ca.key -out ca.pem -subj /CN=ca -days 3650 -addext keyUsage=keyCertSign",
        f"{new} -keyout broker.key -out broker.pem -subj /CN=broker -days {days} -CA ca.pem"
        f" -CAkey ca.key -addext subjectAltName={name} -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)


def secure_mosquitto(folder, logins, **certificate):
    """Each login's password is in LOGIN.password. `broker` and `toml` are set to match."""
    certify(folder, **certificate)
    passwords = folder / "passwords"
    passwords.touch(0o600)
    for login in logins:
        (folder / f"{login}.password").write_text(f"{PASSWORD}\n")
        subprocess.run(["mosquitto_passwd", "-b", passwords, login, PASSWORD], check=True)
    mosquitto = Mosquitto(
        f"certfile {folder}/broker.pem\nkeyfile {folder}/broker.key\npassword_file {passwords}"
    )
    files = {"ca_file": folder / "ca.pem", "password_file": folder / "{login}.password"}
    mosquitto.broker = mosquitto.broker.model_copy(update=files | {"tls": True})
    mosquitto.toml += "".join(f'{key} = "{path}"\n' for key, path in files.items())
    return mosquitto
