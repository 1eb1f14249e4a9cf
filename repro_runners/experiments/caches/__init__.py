"""Is a cache, or something else that an earlier run left, at fault?"""
