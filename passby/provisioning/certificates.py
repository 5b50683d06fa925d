"""A site's own certificate authority, and the certificate that it gives the broker."""

import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from roadside.errors import UserError
from roadside.storage.files import write_atomically

# A board with no clock starts with an old date, and must still connect to get the time.
VALID_FROM = datetime(1970, 1, 1, tzinfo=UTC)
AUTHORITY_LIFE, BROKER_LIFE = timedelta(days=30 * 365), timedelta(days=5 * 365)
_PEM = serialization.Encoding.PEM


class Authority:
    """Made on first use. Its key is beside `ca_file`, and goes to no board."""

    def __init__(self, ca_file: Path, site_id: str) -> None:
        key_file = ca_file.with_suffix(".key")
        self._name = _name(f"passby {site_id}"[:64])
        if not ca_file.exists():
            self._key = ec.generate_private_key(ec.SECP256R1())
            signs = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
            limits = [x509.BasicConstraints(ca=True, path_length=0), signs]
            write_atomically(key_file, _private(self._key), 0o600)
            write_atomically(ca_file, self._sign(self._name, self._key, AUTHORITY_LIFE, limits))
        elif not key_file.exists():
            remedy = "Provision where the site was first provisioned, or delete it to start again"
            raise UserError(ca_file, f"has no {key_file.name} beside it", remedy)
        try:
            self._name = x509.load_pem_x509_certificate(ca_file.read_bytes()).subject
            key = serialization.load_pem_private_key(key_file.read_bytes(), None)
            if not isinstance(key, ec.EllipticCurvePrivateKey):
                raise ValueError("another kind of key")
        except (ValueError, TypeError) as error:
            remedy = "Restore it and its key, or delete both to start again"
            raise UserError(ca_file, "is damaged, or was not made by passby", remedy) from error
        self._key = key

    def certify(self, host: str) -> tuple[bytes, bytes]:
        """A new certificate for the broker, and its key."""
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName(
            map(_address, dict.fromkeys((host, "localhost", "127.0.0.1")))
        )
        return self._sign(_name("passby broker"), key, BROKER_LIFE, [names]), _private(key)

    def _sign(
        self,
        subject: x509.Name,
        key: ec.EllipticCurvePrivateKey,
        life: timedelta,
        limits: "list[x509.ExtensionType]",
    ) -> bytes:
        builder = x509.CertificateBuilder(
            self._name,
            subject,
            key.public_key(),
            x509.random_serial_number(),
            VALID_FROM,
            datetime.now(UTC) + life,
        )
        for limit in limits:
            builder = builder.add_extension(limit, critical=True)
        # Python 3.13 refuses a certificate without these.
        for identifier in (
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        ):
            builder = builder.add_extension(identifier, critical=False)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM)


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])


def _address(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _private(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
