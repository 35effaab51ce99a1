"""One module for each file in conf/analyses/.

Its `analyse(evaluation, **options)` returns a `Section` of tables and figures, or None if it does not apply.
"""
