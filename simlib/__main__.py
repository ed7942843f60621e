from simlib.cli import main

main()
