# Each centre is left out in turn.
scheme: by_site
