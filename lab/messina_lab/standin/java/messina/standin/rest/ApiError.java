package messina.standin.rest;

/** An answer other than success. */
final class ApiError extends RuntimeException {
    private static final long serialVersionUID = 1;

    final int status;

    ApiError(int status, String message) {
        super(message);
        this.status = status;
    }

    static ApiError badRequest(String message) {
        return new ApiError(400, message);
    }
}
