"""How often each home has checked the tables against its log. A home that remembers more has newer tables."""

from sqlmodel import Field, SQLModel


class CheckCount(SQLModel, table=True):
    __tablename__ = "checks"

    home: str = Field(primary_key=True)  # It is a replica's id, or empty for a home that is alone.
    count: int = 0
