# How much each patient's risk moves when the development is redone on bootstrap samples. Costly.
refits: 50
