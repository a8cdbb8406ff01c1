# A node with three kinds of camera and a broker on the surface.
# docs/config.md lists every key. Relative paths count from this file's folder.
version: 1        # raise it with each change; summaries carry it as config_version
site: north
node: edge-01
state_dir: /var/lib/drawpoint
budget_s: 300     # from capture to summary; a slower frame is published as over_budget

mqtt:
  host: broker.mine.example  # TLS is on for any host but this machine
  ca_file: mine-ca.pem
  user: edge-01
  password_file: secrets/broker

updates:
  trusted_keys: []           # the ed25519:... that `drawpoint init` printed where you push from
  folders: [/srv/frames]     # where a pushed config may name folders and files

storage:
  max_summaries: 1500000     # 34 days of 30 cameras at one a minute
  frames_mb: 2000            # recent frames, as evidence and for training

cameras:
  dp-014: &stream
    source: rtsp://192.0.2.14/Streaming/Channels/101
    user: viewer
    password_file: secrets/cameras
    interval_s: 60
    frame_px: [2560, 1440]   # the picture that the positions below were taken from
    scale:
      marks:                 # objects of known size, near and far
        - {at: [640, 1200], px: 96, mm: 200}
        - {at: [1900, 1180], px: 94, mm: 200}
        - {at: [1280, 400], px: 61, mm: 200}
    region: [[300, 250], [2260, 250], [2500, 1400], [60, 1400]]

  dp-015:
    <<: *stream              # as dp-014, except for the keys below
    source: https://192.0.2.15/axis-cgi/jpg/image.cgi
    ca_file: mine-ca.pem
    scale: {mm_per_px: 2.1}

  crusher-feed:
    source: /srv/frames/crusher-feed
    scale: {mm_per_px: 1.2}
    sieves_mm: [25, 50, 100, 200, 400, 800]
