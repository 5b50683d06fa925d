"""The files behind a broker's TLS and login. No error here quotes what a file holds."""

import ssl
from datetime import datetime

from roadside.errors import UserError
from roadside.messages.message import utc
from roadside.site.broker import Broker

# OpenSSL's X509_V_ERR codes that only strict verification gives, which Python 3.13 turns on.
_STRICT_FAULTS = range(80, 95)


def read_password(broker: Broker, login: str) -> str | None:
    if not (path := broker.password_path(login)):
        return None
    try:
        return path.read_text(encoding="utf-8-sig").rstrip("\n")
    except OSError as error:
        raise UserError.from_os_error(error) from error
    except UnicodeDecodeError:
        raise UserError(path, "is not UTF-8 text", "Write the password in it, alone") from None


def tls_context(broker: Broker, login: str = "") -> ssl.SSLContext:
    """Verifies the broker's certificate and its name, and shows the login's own if it has one."""
    try:
        context = ssl.create_default_context(cafile=broker.ca_file)
    except OSError as error:
        cause = "holds no certificate" if isinstance(error, ssl.SSLError) else str(error.strerror)
        raise UserError(broker.ca_file, cause, "Set ca_file to the authority's PEM file") from error
    certificate, key = broker.certificate_paths(login)
    if certificate:
        try:
            # With no password given, OpenSSL would wait for one from the terminal.
            context.load_cert_chain(certificate, key, password="")
        except OSError as error:
            is_wrong = isinstance(error, ssl.SSLError)
            cause = "is not a certificate with its key" if is_wrong else str(error.strerror)
            remedy = "Set cert_file and key_file to PEM files that match, with no passphrase"
            raise UserError(f"{certificate} or {key or 'its key'}", cause, remedy) from error
    return context


def explain_distrust(broker: Broker, error: ssl.SSLCertVerificationError) -> UserError:
    remedy = "Check ca_file, host and this clock"
    if error.verify_code in _STRICT_FAULTS:
        remedy = (
            "Python 3.13 and later verify strictly. Make the authority's certificate again with"
            " `-addext keyUsage=critical,keyCertSign`, and sign the broker's with"
            " `-extfile` and a subjectAltName"
        )
    cause = f"has a certificate that cannot be trusted: {error.verify_message}"
    return UserError(broker.address, cause, remedy)


def check_credentials(broker: Broker, login: str) -> None:
    """Fail at once on a file that no amount of reconnecting would fix."""
    read_password(broker, broker.username or login)
    if broker.ca_file or broker.cert_file:
        tls_context(broker, broker.username or login)


def certificate_expiry(broker: Broker, connection: ssl.SSLSocket) -> datetime:
    """When the broker's certificate runs out, or its issuer's in `ca_file` if that is sooner."""
    certificate = connection.getpeercert() or {}
    authorities = connection.context.get_ca_certs() if broker.ca_file else []
    issuers = [
        _expiry_s(ca["notAfter"]) for ca in authorities if ca["subject"] == certificate["issuer"]
    ]
    own_s = _expiry_s(certificate["notAfter"])
    return utc(min(own_s, max(issuers, default=own_s)))


def _expiry_s(not_after: object) -> int:
    return ssl.cert_time_to_seconds(str(not_after))
