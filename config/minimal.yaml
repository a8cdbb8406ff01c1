# The smallest useful config. Check a config with: drawpoint config check FILE
site: north
node: edge-01
state_dir: /var/lib/drawpoint
mqtt: {host: 127.0.0.1, port: 1883}
cameras:
  dp-014:
    source: /srv/frames/dp-014  # every picture that appears here is measured once
    scale: {mm_per_px: 2.5}
