"""Results as pictures, plots and tables, shared by the commands, the workbench and reports."""
