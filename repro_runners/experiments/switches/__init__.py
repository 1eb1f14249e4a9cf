"""Is a switch at fault?"""
