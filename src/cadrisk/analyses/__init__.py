"""One module for each file in conf/analyses/.

Its `analyse` returns a `Section` of tables and figures, or None if it does not apply. It is given what its
annotations ask for (an `Evaluation` or a `Study`, a `Refitter`, an `Explainer`), and then its options.
It may run in a worker, and its section is cached, so it reads nothing else: not even `config.analyses`.
"""
