# After a change: sudo -u drawpoint drawpoint doctor, then sudo systemctl reload drawpoint
# (restart, for site, node, state_dir, mqtt, sparkplug and metrics).
# Once a config has been pushed to this node, the file replaces it only with a higher `version`.
site: north
node: edge-01
state_dir: /var/lib/drawpoint

mqtt:
  host: 127.0.0.1            # TLS is on for any other host
  # ca_file: broker-ca.crt
  # user: edge-01
  # password_file: broker.password

updates:
  trusted_keys: []           # the ed25519:... that `drawpoint init` printed where you push from
  # folders: [/srv/frames]   # where a pushed config may name folders and files

cameras:
  # dp-014:
  #   source: rtsp://camera-14/stream1
  #   user: viewer
  #   password_file: dp-014.password
  #   interval_s: 60
  #   scale: {mm_per_px: 2.5}
