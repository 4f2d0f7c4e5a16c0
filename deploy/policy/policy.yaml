# Put the site's rules here. examples/site-policy.yaml is a start.
rules: []
