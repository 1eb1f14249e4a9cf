"""Which of the compiler's files hold the fault?"""
