from modalhpo.cli.program import main

main()
