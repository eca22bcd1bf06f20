class ShaderError(Exception):
    """Why a shader cannot be loaded, translated or run, with as much of the place as is known."""

    def __init__(
        self,
        message: str,
        *,
        file: str | None = None,
        address: int | None = None,
        instruction: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.address = address
        self.instruction = instruction

    def __str__(self) -> str:
        address = None if self.address is None else f"at {self.address:#06x}"
        instruction = self.instruction and f"`{self.instruction}`"
        return ": ".join(part for part in (self.file, address, instruction, self.message) if part)
