"""The report: answers, figures and tables, all made from findings.json alone."""
