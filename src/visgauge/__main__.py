from visgauge.cli import main

main()
