"""Is the script at fault?"""
