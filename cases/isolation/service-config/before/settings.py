import os

CARRIER_URL = os.environ["CARRIER_URL"]
POLL_INTERVAL_S = int(os.environ["POLL_INTERVAL_S"])
CARRIER_TIMEOUT_S = int(os.environ["CARRIER_TIMEOUT_S"])
