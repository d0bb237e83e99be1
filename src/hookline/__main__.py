"""`python -m hookline`."""

from hookline._cli import main

if __name__ == "__main__":
    main()
