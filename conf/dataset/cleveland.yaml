# The 303 Cleveland patients of the UCI table.
defaults: [uci, _self_]
title: Cleveland heart disease
where: {dataset: Cleveland}
site: null
drop: [id, dataset]
