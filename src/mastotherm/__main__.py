from mastotherm.cli import main

main()
