from modalhpo.cli.app import main

main()
