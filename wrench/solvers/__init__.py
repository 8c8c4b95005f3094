"""The only modules that call HiGHS and Clarabel."""
