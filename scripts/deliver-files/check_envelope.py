"""Verifies a run's attestation with the reference libraries of DSSE and in-toto."""

import importlib
import json
import sys
from pathlib import Path

# By name, since only scripts/test-deliver installs them.
dsse = importlib.import_module("securesystemslib.dsse")
signer = importlib.import_module("securesystemslib.signer")
serialization = importlib.import_module("cryptography.hazmat.primitives.serialization")
json_format = importlib.import_module("google.protobuf.json_format")
statement = importlib.import_module("in_toto_attestation.v1.statement")
statement_pb2 = importlib.import_module("in_toto_attestation.v1.statement_pb2")

run = Path(sys.argv[1])
envelope = dsse.Envelope.from_dict(json.loads((run / "attestation.json").read_text()))
public = serialization.load_pem_public_key((run / "attestation.pub").read_bytes())
envelope.verify([signer.SSlibKey.from_crypto(public, keyid=next(iter(envelope.signatures)))], 1)
statement.Statement.copy_from_pb(json_format.Parse(envelope.payload, statement_pb2.Statement())).validate()
print("securesystemslib accepts the envelope, and in-toto its statement")
