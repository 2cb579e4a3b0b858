"""Key pairs, and the JWTs that a client of the SQL API makes with them."""

import base64
import hashlib
import time
from pathlib import Path

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa


class KeyPair:
    def __init__(self, bits: int = 2048, curve: ec.EllipticCurve | None = None) -> None:
        self.private = ec.generate_private_key(curve) if curve else rsa.generate_private_key(65537, bits)
        form = serialization.PublicFormat.SubjectPublicKeyInfo
        der = self.private.public_key().public_bytes(serialization.Encoding.DER, form)
        self.public = base64.b64encode(der).decode()
        self.public_pem = self.private.public_key().public_bytes(serialization.Encoding.PEM, form).decode()
        self.fingerprint = "SHA256:" + base64.b64encode(hashlib.sha256(der).digest()).decode()

    def save(self, path: Path) -> Path:
        plain = serialization.NoEncryption()
        path.write_bytes(
            self.private.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, plain)
        )
        return path

    def claims(self, user: str, **changes: object) -> dict[str, object]:
        now = int(time.time())
        usual = {"iss": f"FIRN.{user}.{self.fingerprint}", "sub": f"FIRN.{user}", "iat": now, "exp": now + 300}
        return {name: value for name, value in {**usual, **changes}.items() if value is not None}

    def jwt(self, user: str, **changes: object) -> str:
        return jwt.encode(self.claims(user, **changes), self.private, "RS256")
