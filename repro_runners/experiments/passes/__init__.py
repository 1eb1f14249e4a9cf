"""Is a pass at fault?"""
