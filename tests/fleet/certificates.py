"""A throwaway certificate authority, and a certificate from it for 127.0.0.1."""

import datetime
import ipaddress
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Certificates(NamedTuple):
    ca: str
    certificate: str
    key: str


def make_certificates(folder):
    folder.mkdir()
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)

    def signed(name, public_key, *extensions):
        builder = x509.CertificateBuilder(
            x509.Name.from_rfc4514_string("CN=Test CA"), x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key, x509.random_serial_number(), now - day, now + day,
        )  # fmt: skip
        builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(public_key), False)
        builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()), False)
        for extension in extensions:
            builder = builder.add_extension(extension, True)
        return builder.sign(ca_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
    files = {
        "ca.pem": signed("Test CA", ca_key.public_key(), x509.BasicConstraints(True, None), signs_certificates),
        "certificate.pem": signed(
            "Test", key.public_key(), x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
        ),
        "key.pem": key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        ),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return Certificates(*(str(folder / name) for name in files))
