from shaderlift.cli import main

main()
