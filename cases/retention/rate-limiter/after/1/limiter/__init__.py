from limiter.bucket import TokenBucket
from limiter.window import SlidingWindow

__all__ = ["SlidingWindow", "TokenBucket"]
