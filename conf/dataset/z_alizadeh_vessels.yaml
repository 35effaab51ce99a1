# The number of stenotic vessels, 0 to 3, in the extension of Z-Alizadeh Sani. Downloaded on first use.
defaults: [z_alizadeh, _self_]
title: Z-Alizadeh Sani, by stenotic vessels
credit: Alizadehsani, Roshanzamir and Sani, doi:10.24432/C5461K, CC BY 4.0
path: z-alizadeh/extention of Z-Alizadeh sani dataset.xlsx
download:
  url: https://archive.ics.uci.edu/static/public/411/extention+of+z+alizadeh+sani+dataset.zip
  cells: cec1e0e14f0abdfed414300b7225a483
target: null
positive: []
count: {columns: [LAD, LCX, RCA], level: Stenotic}
drop: [Cath]
