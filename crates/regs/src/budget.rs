//! Register and LDS budgets.
