# For the control room's page. After a change: sudo systemctl restart drawpoint-console
site: north
node: console
state_dir: /var/lib/drawpoint

mqtt:
  host: 127.0.0.1            # TLS is on for any other host
  # ca_file: broker-ca.crt
  # user: console
  # password_file: console.password

# For the set-up page to change nodes, give it a key that they trust.
# updates: {signing_key_file: signing.key}

console:
  host: 127.0.0.1            # any other address needs a login
  port: 8080
