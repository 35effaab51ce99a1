# Local surrogates that sample until their top reasons are settled, and their agreement over seeds.
top: 5
seeds: 10
