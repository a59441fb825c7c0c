import os

from hypothesis import settings

# Tests reach 127.0.0.1 and the model hub, and nothing else.
os.environ.update(
    HF_HUB_DISABLE_TELEMETRY="1",
    DISABLE_SAFETENSORS_CONVERSION="1",
    AWS_EC2_METADATA_DISABLED="true",
)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")
