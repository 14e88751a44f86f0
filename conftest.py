"""For every test, Molecule's too."""

import os

# Without keys, boto3 would ask the cloud's metadata address for some.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
